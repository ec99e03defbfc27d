// Later versions give each scalable dimension its own brackets.
func.func private @scalable(vector<2x[4x8]xf32>, vector<[4]xf32>)
