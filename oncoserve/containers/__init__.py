"""Gets at the text in what people send: gzip, zip, workbooks and Parquet."""
