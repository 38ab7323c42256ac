"""The Export page, which leads with the download that fits the project."""
