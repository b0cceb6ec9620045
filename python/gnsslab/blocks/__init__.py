"""GNU Radio blocks: thin adapters over the engines."""
