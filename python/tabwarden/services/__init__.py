"""The services for tools that need more than one document: tabs, navigation, downloads and the clipboard."""
