# pg_lecture's rules. Your own may follow, and can use its names `settings` and `FIGURES`.
from pg_lecture.workflow.course import prepare_snakefile

workflow.include(prepare_snakefile(workflow.basedir), overwrite_default_target=True)
