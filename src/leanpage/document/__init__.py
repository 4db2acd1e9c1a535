"""The typed document model: what readers hand to layout, and what layout hands to renderers."""
