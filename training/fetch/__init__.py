"""Downloads public cohorts: a folder of betas and a sample sheet."""
