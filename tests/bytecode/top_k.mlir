module {
  func.func @main(%arg0: tensor<5xf32>) -> tensor<2xf32> {
    %values, %indices = chlo.top_k(%arg0, k = 2) : tensor<5xf32> -> (tensor<2xf32>, tensor<2xi32>)
    return %values : tensor<2xf32>
  }
}
