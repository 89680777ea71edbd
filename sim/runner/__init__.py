"""Playing a job in parts, on threads or a Dask cluster, and storing them as a run.

Start with run.py, which follows a run from its options to its last part. job.py says what a job
must provide. folder.py, manifest.py and parts.py are the files on disk, and compatibility.py
decides whether a stored run may go on.

No game is played here: daifugo.sim.jobs and daifugo.sim.casino supply the jobs. But the manifest
knows their rules, arms and kinds of run, so that it can refuse a damaged one.

commands.py, outputs.py, progress.py and threads.py also serve commands that store no run.
"""
