"""Files in; pages of text, sentences and passages out."""
