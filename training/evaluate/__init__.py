"""The validation report: a served model on a lab's own labelled samples."""
