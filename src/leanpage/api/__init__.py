"""The `Converter` that every door calls, and the results that users hold."""
