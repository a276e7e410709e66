func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %half = stablehlo.constant dense<0.5> : tensor<2xf32>
  %y = stablehlo.multiply %x, %half : tensor<2xf32>
  return %y : tensor<2xf32>
}
