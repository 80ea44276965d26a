"""What a run has measured. Each score is a row, and the tables and the report are views of the rows."""
