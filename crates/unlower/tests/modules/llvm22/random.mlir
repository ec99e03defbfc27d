func.func @random(%low: f64, %high: f64, %seed: i32, %out: tensor<4x4xf32>, %mask: vector<[2]x[4]xi1>) -> tensor<4x4xf32> {
  %drawn = linalg.fill_rng_2d ins(%low, %high, %seed : f64, f64, i32) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %drawn : tensor<4x4xf32>
}
