// Operations that stand for others, or for nothing on one device.

sdy.mesh @mesh = <["a"=1]>
func.func @main() {
  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = sdy.sharding_constraint %x <@mesh, [{"a", ?}]> : tensor<2xf32>
  %1 = stablehlo.custom_call @Sharding(%0) {mhlo.sharding = "{replicated}"} : (tensor<2xf32>) -> tensor<2xf32>
  %2 = sdy.manual_computation(%1) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[<@mesh, [{}]>]
      manual_axes={"a"} (%part: tensor<2xf32>) {
    %sum = "stablehlo.all_reduce"(%part) <{replica_groups = dense<0> : tensor<1x1xi64>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %c = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %c : tensor<f32>
    }) : (tensor<2xf32>) -> tensor<2xf32>
    sdy.return %sum : tensor<2xf32>
  } : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq %2, %x : tensor<2xf32>
  %3 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<> : tensor<0x2xi64>}
      : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_eq_const %3, dense<0.0> : tensor<2xf32>
  %id = stablehlo.partition_id : tensor<ui32>
  check.expect_eq_const %id, dense<0> : tensor<ui32>
  %first = stablehlo.create_token : !stablehlo.token
  %second = stablehlo.after_all %first, %first : !stablehlo.token
  return
}

// -----

func.func @main() {
  %x = stablehlo.constant dense<[3.0, 1.0, 5.0]> : tensor<3xf32>
  %0 = stablehlo.composite "my.negate" %x {decomposition = @negate} : (tensor<3xf32>) -> tensor<3xf32>
  check.expect_eq_const %0, dense<[-3.0, -1.0, -5.0]> : tensor<3xf32>
  // CHLO's composites are our own ops, so their decompositions are not read.
  %1:2 = stablehlo.composite "chlo.top_k" %x {composite_attributes = {k = 2 : i64}, decomposition = @absent}
      : (tensor<3xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  check.expect_eq_const %1#1, dense<[2, 0]> : tensor<2xi32>
  %2:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 1 : i64, largest = false}}
      : (tensor<3xf32>) -> (tensor<1xf32>, tensor<1xi32>)
  check.expect_eq_const %2#0, dense<1.0> : tensor<1xf32>
  return
}
func.func private @negate(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = stablehlo.negate %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}
