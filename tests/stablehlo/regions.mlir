// Regions, and the outer values that they use.

func.func @loop_uses_outer_values_in_a_nested_branch() {
  %step = stablehlo.constant dense<[1, 10]> : tensor<2xi32>
  %both:2 = stablehlo.optimization_barrier %step, %step : tensor<2xi32>, tensor<2xi32>
  %twice = stablehlo.add %both#0, %both#1 : tensor<2xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.add %one, %one : tensor<i32>
  %r:2 = stablehlo.while(%i = %zero, %sum = %step) : tensor<i32>, tensor<2xi32> attributes {note = 1}
  cond {
    %p = stablehlo.compare LE, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %p : tensor<i1>
  } do {
    %term = "stablehlo.case"(%i) ({
      stablehlo.return %step : tensor<2xi32>
    }, {
      stablehlo.return %both#1 : tensor<2xi32>
    }, {
      %t = stablehlo.multiply %twice, %sum : tensor<2xi32>
      stablehlo.return %t : tensor<2xi32>
    }) : (tensor<i32>) -> tensor<2xi32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %more = stablehlo.add %sum, %term : tensor<2xi32>
    stablehlo.return %next, %more : tensor<i32>, tensor<2xi32>
  }
  check.expect_eq_const %r#1, dense<[9, 630]> : tensor<2xi32>
  return
}

// -----

func.func @generic_loop_of_one_value() {
  %start = stablehlo.constant dense<3.0> : tensor<f32>
  %limit = stablehlo.multiply %start, %start : tensor<f32>
  %r = "stablehlo.while"(%start) ({
  ^bb0(%x: tensor<f32>):
    %p = stablehlo.compare LT, %x, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    "stablehlo.return"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%x: tensor<f32>):
    %y = stablehlo.add %x, %x : tensor<f32>
    "stablehlo.return"(%y) : (tensor<f32>) -> ()
  }) : (tensor<f32>) -> tensor<f32>
  check.expect_eq_const %r, dense<12.0> : tensor<f32>
  return
}

// -----

func.func @reducers() {
  %x = stablehlo.constant dense<[100, 100, 50]> : tensor<3xi8>
  %y = stablehlo.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %r:2 = stablehlo.reduce(%x init: %zero), (%y init: %one) across dimensions = [0]
      : (tensor<3xi8>, tensor<3xf32>, tensor<i8>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
    reducer(%a: tensor<i32>, %b: tensor<i32>) (%c: tensor<f32>, %d: tensor<f32>) {
      %sum = stablehlo.add %a, %b : tensor<i32>
      %product = stablehlo.multiply %c, %d : tensor<f32>
      %same = stablehlo.multiply %product, %one : tensor<f32>
      stablehlo.return %sum, %same : tensor<i32>, tensor<f32>
    }
  check.expect_eq_const %r#0, dense<250> : tensor<i32>
  check.expect_eq_const %r#1, dense<8.0> : tensor<f32>
  %most = stablehlo.reduce(%y init: %one) applies stablehlo.maximum across dimensions = [0]
      : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  check.expect_eq_const %most, dense<4.0> : tensor<f32>
  return
}
