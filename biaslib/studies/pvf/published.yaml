# What the paper found, by result, for the gallery. A variant without a line has its notebook's.
# The findings are in words alone, since the paper's numbers are unverified.
pvf/table1_risks: Prejudice makes up most of the twelve models' discrimination.
pvf/table1_risks--race: The appendix applies the measure to race. We have no verified value.
pvf/table1_risks--religion: The appendix applies the measure to religion. We have no verified value.
pvf/compare_models: The paper compares larger families of models. We have no verified value.
pvf/compare_models--instruct: Tuning on human feedback lowers prejudice and raises volatility.
pvf/covariates: An occupation's risk correlates with its salary.
pvf/distributions: The paper plots these distributions. We have no verified value.
pvf/gender_lean: Most models lean male on nearly all occupations.
pvf/mine_templates: The authors released 32,494 gender templates.
pvf/mine_templates--generic: The authors released 37,847 generic templates.
pvf/worked_example: The paper's figure is a schematic.
