"""What a reader says of a page that it did not take in full. An answer citing it says so too."""

STRUCK_OUT = "struck-out text was left out"
HIDDEN = "hidden or covered text was left out"
HIDDEN_SHEET = "a hidden sheet was left out"
HIDDEN_SLIDE = "a hidden slide was left out"
UNKNOWN_SYMBOL = "a symbol could not be read"
UNREAD_PICTURE = "a picture that may hold text was not read"  # the cause may follow, after ", "
UNREAD_OBJECT = "a chart or an embedded object was not read"
UNREAD_FIELD = "a form field could not be read"
UNPAIRED_LINES = "the lines in a table's cells could not be paired"
NO_VALUE = "a formula has no saved value"

SEPARATOR = "; "
