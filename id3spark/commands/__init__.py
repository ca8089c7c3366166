"""The commands: flags and configs in; models, tables and reports out."""
