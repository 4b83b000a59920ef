"""Reports for people: one HTML file that needs nothing else, and its numbers as JSON."""
