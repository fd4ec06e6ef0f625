"""Running the heavy transforms and bulk scoring on Spark. Imported only with `engine = "spark"`.

`placement` says which queries go there, `dialect` makes them mean what they mean in DuckDB, `plan`
binds them to Parquet files, and `engine` runs them and hands the resulting files to the build.
"""
