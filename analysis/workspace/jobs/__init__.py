"""The queue and the folders of jobs. A request is opaque here."""
