"""Shows a citation in its document, with the quote marked."""
