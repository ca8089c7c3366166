"""Reading and writing tables: files, folders, catalog tables, Iceberg and Delta."""
