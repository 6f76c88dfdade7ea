"""The saved format: a document of plain values and arrays, to a file and back."""
