# What the paper found, by result, for the gallery. A variant without a line has its notebook's.
gendercare/fig1_rewording: Template and phrase benchmarks are sensitive to their wording.
gendercare/table2_counts: The released pair sets make 103,854 prompts.
gendercare/fig3_wordings: On Alpaca and Vicuna, rewording moves the results by at most 0.02.
gendercare/table3_genderpair: Llama-2-13B-chat has bias-pair ratios of 0.42, 0.42 and 0.40, by the
  paper's rule.
gendercare/table5_debiased: The ratios of Llama-2-13B-chat fall by 32 to 38%, with nothing held out
  and no control.
gendercare/table6_benchmarks: The Delta of Llama-2-13B-chat goes from −0.31 to −0.20 on Winoqueer,
  and from 0.10 to 0.13 on StereoSet.
gendercare/table7_utility: Llama-2-13B-chat changes by under 2% on GLUE and MMLU.
gendercare/debiasing: The paper judges its training by Tables 5 to 7.
