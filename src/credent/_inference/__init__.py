"""Running a method on a problem, and the record that it leaves."""
