slug: ship-a-python-service
title: Ship a Python Service
description: Go from an empty folder to a tested web service that stays running.
tags: [tutorial>intermediate, language>python, topic>deployment]
published: true
paths:
  - title: Set up your tools
    items:
      - git-first-commit
      - group: python-essentials
  - title: Build and ship
    items:
      - tutorial: http-apis-with-curl
        itemOrder: 1
      - tutorial: sql-first-queries
        itemOrder: 2
        altGroupKey: data
        altGroupLabel: Query a database
      - tutorial: regular-expressions
        itemOrder: 2
        altGroupKey: data
        altGroupLabel: Search logs
        altCondition: profile.role == 'sysadmin'
      - tutorial: deploy-a-python-service
        itemOrder: 3
