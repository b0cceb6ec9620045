"""File formats that several subjects use."""
