"""The process that loads Python modules and calls them on request."""
