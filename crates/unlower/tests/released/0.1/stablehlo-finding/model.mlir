func.func @main(%v0: tensor<f32>, %v2: tensor<2xf32>) -> (tensor<f32>) {
  %v1 = stablehlo.constant dense<> : tensor<2x0xi32>
  %v3 = "stablehlo.scatter"(%v0, %v1, %v2) ({
  ^bb0(%r1: tensor<f32>, %r2: tensor<f32>):
    %r3 = stablehlo.add %r1, %r2 : tensor<f32>
    stablehlo.return %r3 : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<index_vector_dim = 1>} : (tensor<f32>, tensor<2x0xi32>, tensor<2xf32>) -> tensor<f32>
  return %v3 : tensor<f32>
}
