# A sample event: the dates, terms and links are made up.
name: Devtoberfest (sample event)
startDate: 2027-10-04
endDate: 2027-10-29
timeZone: UTC
terms:
  version: "1.0"
  body: >-
    This is a sample event that shows how the assistant answers questions about one.
    Take part by finishing the tutorials tagged devtoberfest. There is no registration
    and there are no prizes.
links:
  contentRulesUrl: https://example.org/devtoberfest/rules
  activitiesUrl: https://example.org/devtoberfest/activities
  faqUrl: https://example.org/devtoberfest/faq
  gameboardUrl: https://example.org/devtoberfest/gameboard
