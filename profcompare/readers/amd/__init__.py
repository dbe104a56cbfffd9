"""AMD: Omniperf, rocprofiler-compute and every rocprof."""
