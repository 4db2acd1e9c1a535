"""The `Converter` that the library, the command and the server call, and the results that users hold."""
