"""The one private folder that holds uploads, cohorts and jobs, and the worker that runs the jobs."""
