cores: all
scheduler: greedy
# Rules hand their work to worker processes, so each needs only a thread of Snakemake's.
force-use-threads: true
# A killed run is simply started again: the Snakefile takes a lock that ends with its process.
rerun-incomplete: true
nolock: true
# All but source-cache, which would need a writable home directory.
shared-fs-usage: [input-output, persistence, software-deployment, sources, storage-local-copies]
