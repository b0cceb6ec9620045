"""The navigation messages D1, D2 and B-CNAV1, and their error coding."""
