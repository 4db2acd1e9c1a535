"""The original pages as a PDF, with invisible text where they had none that could be searched."""
