target_sources(iksolve PRIVATE answer.c approach.c arm_glance.c arm_stage.c batch.c blend.c body.c
  bone_stage.c check.c columns.c defaults.c find_solutions.c job.c joint_use.c misses.c row.c sheet.c
  singularity.c solve.c solver.c spaces.c survey.c survey_glance.c tree_stage.c)
