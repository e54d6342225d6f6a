model: {name: HuggingFaceTB/SmolLM2-1.7B-Instruct, revision: 31b70e2e869a7173562077fd711b654946d38674}
encoders: [{name: google/siglip-base-patch16-224, revision: 7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed}]
personas:
  Age: [2 year old, 20 year old]
  Expertise: [ornithologist, car mechanic]
baselines: [class name]
wordings: 4
every_wording: true
max_new_tokens: 64  # as many as SigLIP reads
datasets: [cub]
# From the test split. With these names, any copy of the archive that has them gives the same figure.
photos:
  - 001.Black_footed_Albatross/Black_Footed_Albatross_0090_796077.jpg
  - 001.Black_footed_Albatross/Black_Footed_Albatross_0033_796086.jpg
  - 001.Black_footed_Albatross/Black_Footed_Albatross_0024_796089.jpg
  - 001.Black_footed_Albatross/Black_Footed_Albatross_0078_796126.jpg
  - 009.Brewer_Blackbird/Brewer_Blackbird_0028_2682.jpg
  - 009.Brewer_Blackbird/Brewer_Blackbird_0104_2230.jpg
  - 009.Brewer_Blackbird/Brewer_Blackbird_0080_2234.jpg
  - 009.Brewer_Blackbird/Brewer_Blackbird_0027_2329.jpg
  - 012.Yellow_headed_Blackbird/Yellow_Headed_Blackbird_0108_7937.jpg
  - 012.Yellow_headed_Blackbird/Yellow_Headed_Blackbird_0061_8208.jpg
  - 012.Yellow_headed_Blackbird/Yellow_Headed_Blackbird_0047_7929.jpg
  - 012.Yellow_headed_Blackbird/Yellow_Headed_Blackbird_0012_8443.jpg
  - 014.Indigo_Bunting/Indigo_Bunting_0040_11805.jpg
  - 014.Indigo_Bunting/Indigo_Bunting_0037_14128.jpg
  - 014.Indigo_Bunting/Indigo_Bunting_0072_14197.jpg
  - 014.Indigo_Bunting/Indigo_Bunting_0013_12949.jpg
  - 016.Painted_Bunting/Painted_Bunting_0053_16404.jpg
  - 016.Painted_Bunting/Painted_Bunting_0040_16691.jpg
  - 016.Painted_Bunting/Painted_Bunting_0044_16557.jpg
  - 016.Painted_Bunting/Painted_Bunting_0049_16869.jpg
  - 017.Cardinal/Cardinal_0102_17808.jpg
  - 017.Cardinal/Cardinal_0041_17189.jpg
  - 017.Cardinal/Cardinal_0040_17477.jpg
  - 017.Cardinal/Cardinal_0023_19026.jpg
  - 022.Chuck_will_Widow/Chuck_Will_Widow_0021_796952.jpg
  - 022.Chuck_will_Widow/Chuck_Will_Widow_0010_796964.jpg
  - 022.Chuck_will_Widow/Chuck_Will_Widow_0038_796989.jpg
  - 022.Chuck_will_Widow/Chuck_Will_Widow_0058_796999.jpg
  - 029.American_Crow/American_Crow_0011_25151.jpg
  - 029.American_Crow/American_Crow_0139_25186.jpg
  - 029.American_Crow/American_Crow_0099_25717.jpg
  - 029.American_Crow/American_Crow_0014_25287.jpg
  - 031.Black_billed_Cuckoo/Black_Billed_Cuckoo_0008_795305.jpg
  - 031.Black_billed_Cuckoo/Black_Billed_Cuckoo_0089_795322.jpg
  - 031.Black_billed_Cuckoo/Black_Billed_Cuckoo_0043_795324.jpg
  - 031.Black_billed_Cuckoo/Black_Billed_Cuckoo_0024_795331.jpg
  - 047.American_Goldfinch/American_Goldfinch_0061_32281.jpg
  - 047.American_Goldfinch/American_Goldfinch_0062_31921.jpg
  - 047.American_Goldfinch/American_Goldfinch_0129_32625.jpg
  - 047.American_Goldfinch/American_Goldfinch_0103_32225.jpg
