"""One module per command. Each imports the library inside `command`, to keep --help quick."""
