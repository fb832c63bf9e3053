"""What a handler is given when one document is not enough: tabs, navigation, downloads, the clipboard."""
