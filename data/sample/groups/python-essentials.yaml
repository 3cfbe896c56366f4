slug: python-essentials
title: Python Essentials
description: Give a Python project its own environment and its first tests.
tags: [tutorial>beginner, language>python, topic>testing]
published: true
tutorials:
  - tutorial: python-virtual-environments
    itemOrder: 1
  - tutorial: python-testing-with-pytest
    itemOrder: 2
