"""The one-page report. Its content is written once, and set as HTML or as PDF."""
