// Operations and spellings that JAX does not write.

func.func @chlo() {
  %x = stablehlo.constant dense<[[1.0, 0xFF800000], [0x7F800000, 4.0]]> : tensor<2x2xf32>
  %v = stablehlo.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %0 = chlo.broadcast_add %x, %v {broadcast_dimensions = array<i64: 0>} : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  check.expect_eq_const %0, dense<[[11.0, 0xFF800000], [0x7F800000, 24.0]]> : tensor<2x2xf32>
  %1 = chlo.is_neg_inf %x : tensor<2x2xf32> -> tensor<2x2xi1>
  check.expect_eq_const %1, dense<[[false, true], [false, false]]> : tensor<2x2xi1>
  %2 = "chlo.constant_like"(%v) {value = 2.5 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq_const %2, dense<2.5> : tensor<2xf32>
  %z = stablehlo.constant dense<(3.0, 2.0)> : tensor<complex<f32>>
  %3 = chlo.conj %z : tensor<complex<f32>> -> tensor<complex<f32>>
  %4 = chlo.square %3 : tensor<complex<f32>> -> tensor<complex<f32>>
  check.expect_eq_const %4, dense<(5.0, -12.0)> : tensor<complex<f32>>
  return
}

// -----

func.func @legacy() {
  %m = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %v = stablehlo.constant dense<[0.5, 0.25, 100.0]> : tensor<3xf32>
  %0 = stablehlo.dot %m, %v, precision = [HIGH, DEFAULT] : (tensor<2x3xi8>, tensor<3xf32>) -> tensor<2xf32>
  check.expect_eq_const %0, dense<[301.0, 603.25]> : tensor<2xf32>
  %i = stablehlo.constant dense<[[2, 0], [1, 1]]> : tensor<2x2xi32>
  %1 = "stablehlo.torch_index_select"(%m, %i) {dim = 1 : i64, batch_dims = 1 : i64} : (tensor<2x3xi8>, tensor<2x2xi32>) -> tensor<2x2xi8>
  check.expect_eq_const %1, dense<[[3, 1], [5, 5]]> : tensor<2x2xi8>
  %j = stablehlo.constant dense<[2]> : tensor<1xi32>
  %2 = "stablehlo.torch_index_select"(%m, %j) {dim = 1 : i64, batch_dims = 0 : i64} : (tensor<2x3xi8>, tensor<1xi32>) -> tensor<2x1xi8>
  check.expect_eq_const %2, dense<[[3], [6]]> : tensor<2x1xi8>
  %byte = stablehlo.constant dense<-127> : tensor<i8>
  %bits = stablehlo.bitcast_convert %byte : (tensor<i8>) -> tensor<8xi1>
  check.expect_eq_const %bits, dense<[1, 0, 0, 0, 0, 0, 0, 1]> : tensor<8xi1>
  %3 = stablehlo.bitcast_convert %bits : (tensor<8xi1>) -> tensor<ui8>
  check.expect_eq_const %3, dense<129> : tensor<ui8>
  return
}

// -----

func.func @convolution_in_both_forms() {
  %x = stablehlo.constant dense<[[[1.0], [2.0], [3.0]]]> : tensor<1x3x1xf32>
  %k = stablehlo.constant dense<[[[1.0, 10.0]]]> : tensor<1x1x2xf16>
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[o, i, 0]->[f, b, 0],
      window = {stride = [2], pad = [[1, 0]], reverse = [true]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x1xf32>, tensor<1x1x2xf16>) -> tensor<1x1x2xf32>
  check.expect_eq_const %0, dense<[[[1.0, 23.0]]]> : tensor<1x1x2xf32>
  %1 = "stablehlo.convolution"(%x, %k) {
    dimension_numbers = #stablehlo.conv<raw
      input_batch_dimension = 0, input_feature_dimension = 2, input_spatial_dimensions = [1],
      kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 0, kernel_spatial_dimensions = [2],
      output_batch_dimension = 1, output_feature_dimension = 0, output_spatial_dimensions = [2]>,
    window_strides = dense<2> : tensor<1xi64>, padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_reversal = array<i1: true>,
    batch_group_count = 1 : i64, feature_group_count = 1 : i64
  } : (tensor<1x3x1xf32>, tensor<1x1x2xf16>) -> tensor<1x1x2xf32>
  check.expect_eq %1, %0 : tensor<1x1x2xf32>
  return
}

// -----

func.func @batch_norm_and_cholesky() {
  %x = stablehlo.constant dense<[[1.0], [5.0]]> : tensor<2x1xf32>
  %scale = stablehlo.constant dense<6.0> : tensor<1xf32>
  %offset = stablehlo.constant dense<1.0> : tensor<1xf32>
  %0:3 = "stablehlo.batch_norm_training"(%x, %scale, %offset) {epsilon = 5.0 : f32, feature_index = 1 : i64}
      : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
  check.expect_almost_eq_const %0#0, dense<[[-3.0], [5.0]]> : tensor<2x1xf32>
  %1 = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %0#1, %0#2) {epsilon = 5.0 : f32, feature_index = 1 : i64}
      : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1xf32>
  check.expect_almost_eq %1, %0#0 : tensor<2x1xf32>
  %2:3 = "stablehlo.batch_norm_grad"(%x, %scale, %0#1, %0#2, %x) {epsilon = 5.0 : f32, feature_index = 1 : i64}
      : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
  check.expect_almost_eq_const %2#1, dense<2.66667> : tensor<1xf32>
  %a = stablehlo.constant dense<[[4.0, 2.0], [2.0, 10.0]]> : tensor<2x2xf32>
  %3 = stablehlo.cholesky %a, lower = true : tensor<2x2xf32>
  %4 = stablehlo.slice %3 [1:2, 0:2:1] : (tensor<2x2xf32>) -> tensor<1x2xf32>
  check.expect_almost_eq_const %4, dense<[[1.0, 3.0]]> : tensor<1x2xf32>
  return
}
