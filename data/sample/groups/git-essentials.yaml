slug: git-essentials
title: Git Essentials
description: Record your work in commits, then branch, merge and resolve conflicts.
tags: [tutorial>beginner, tool>git, topic>version-control]
published: true
tutorials:
  - git-first-commit
  - git-branches-and-merges
