"""The readers of word processors' files and of slides: DOCX, HWP, HWPX and PPTX."""
