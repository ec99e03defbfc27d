"builtin.module"() ({
  "func.func"() <{function_type = (tensor<1x8x8x3xf32>, tensor<1x4x4x4x2xf32>, tensor<1x8x8xf32>) -> (tensor<1x3x3xi32>, tensor<1x3x3x3x4xf32>, tensor<1x8x5xf32>, tensor<1x8x5xf32>, tensor<1x8x8xf32>, tensor<1x8x8xf32>), sym_name = "tensor_ops"}> ({
  ^bb0(%arg22: tensor<1x8x8x3xf32>, %arg23: tensor<1x4x4x4x2xf32>, %arg24: tensor<1x8x8xf32>):
    %83 = "tosa.const"() <{value = dense<[5.000000e-01, -1.000000e+00, 2.500000e-01, 2.000000e+00]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %84 = "tosa.const"() <{value = dense<"0x000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF0000C03E000040BE0000303F0000003E0000E0BE0000E03E000000BE000030BF0000403E0000C0BE0000003F000080BD000020BF0000803E0000A0BE0000103F00000000000010BF0000A03E000080BE0000203F0000803D000000BF"> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
    %85 = "tosa.conv2d"(%arg22, %84, %83) <{dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x3xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %86 = "tosa.const"() <{value = dense<[[[[-6.875000e-01], [1.875000e-01], [-3.750000e-01], [5.000000e-01]], [[-6.250000e-02], [-6.250000e-01], [2.500000e-01], [-3.125000e-01]], [[5.625000e-01], [0.000000e+00], [-5.625000e-01], [3.125000e-01]]], [[[-2.500000e-01], [6.250000e-01], [6.250000e-02], [-5.000000e-01]], [[3.750000e-01], [-1.875000e-01], [6.875000e-01], [1.250000e-01]], [[-4.375000e-01], [4.375000e-01], [-1.250000e-01], [-6.875000e-01]]], [[[1.875000e-01], [-3.750000e-01], [5.000000e-01], [-6.250000e-02]], [[-6.250000e-01], [2.500000e-01], [-3.125000e-01], [5.625000e-01]], [[0.000000e+00], [-5.625000e-01], [3.125000e-01], [-2.500000e-01]]]]> : tensor<3x3x4x1xf32>}> : () -> tensor<3x3x4x1xf32>
    %87 = "tosa.depthwise_conv2d"(%85, %86, %83) <{dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}> : (tensor<1x8x8x4xf32>, tensor<3x3x4x1xf32>, tensor<4xf32>) -> tensor<1x8x8x4xf32>
    %88 = "tosa.max_pool2d"(%87) <{kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}> : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32>
    %89 = "tosa.avg_pool2d"(%88) <{acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}> : (tensor<1x4x4x4xf32>) -> tensor<1x2x2x4xf32>
    %90 = "tosa.const"() <{value = dense<[[[[-6.875000e-01, 1.875000e-01, -3.750000e-01, 5.000000e-01], [-6.250000e-02, -6.250000e-01, 2.500000e-01, -3.125000e-01]], [[5.625000e-01, 0.000000e+00, -5.625000e-01, 3.125000e-01], [-2.500000e-01, 6.250000e-01, 6.250000e-02, -5.000000e-01]]], [[[3.750000e-01, -1.875000e-01, 6.875000e-01, 1.250000e-01], [-4.375000e-01, 4.375000e-01, -1.250000e-01, -6.875000e-01]], [[1.875000e-01, -3.750000e-01, 5.000000e-01, -6.250000e-02], [-6.250000e-01, 2.500000e-01, -3.125000e-01, 5.625000e-01]]], [[[0.000000e+00, -5.625000e-01, 3.125000e-01, -2.500000e-01], [6.250000e-01, 6.250000e-02, -5.000000e-01, 3.750000e-01]], [[-1.875000e-01, 6.875000e-01, 1.250000e-01, -4.375000e-01], [4.375000e-01, -1.250000e-01, -6.875000e-01, 1.875000e-01]]], [[[-3.750000e-01, 5.000000e-01, -6.250000e-02, -6.250000e-01], [2.500000e-01, -3.125000e-01, 5.625000e-01, 0.000000e+00]], [[-5.625000e-01, 3.125000e-01, -2.500000e-01, 6.250000e-01], [6.250000e-02, -5.000000e-01, 3.750000e-01, -1.875000e-01]]]]> : tensor<4x2x2x4xf32>}> : () -> tensor<4x2x2x4xf32>
    %91 = "tosa.transpose_conv2d"(%89, %90, %83) <{out_pad = array<i64: 0, 0, 0, 0>, out_shape = array<i64: 1, 3, 3, 4>, stride = array<i64: 1, 1>}> : (tensor<1x2x2x4xf32>, tensor<4x2x2x4xf32>, tensor<4xf32>) -> tensor<1x3x3x4xf32>
    %92 = "tosa.argmax"(%91) <{axis = 3 : i32}> : (tensor<1x3x3x4xf32>) -> tensor<1x3x3xi32>
    %93 = "tosa.const"() <{value = dense<[[[[[-6.875000e-01, 1.875000e-01], [-3.750000e-01, 5.000000e-01]], [[-6.250000e-02, -6.250000e-01], [2.500000e-01, -3.125000e-01]]], [[[5.625000e-01, 0.000000e+00], [-5.625000e-01, 3.125000e-01]], [[-2.500000e-01, 6.250000e-01], [6.250000e-02, -5.000000e-01]]]], [[[[3.750000e-01, -1.875000e-01], [6.875000e-01, 1.250000e-01]], [[-4.375000e-01, 4.375000e-01], [-1.250000e-01, -6.875000e-01]]], [[[1.875000e-01, -3.750000e-01], [5.000000e-01, -6.250000e-02]], [[-6.250000e-01, 2.500000e-01], [-3.125000e-01, 5.625000e-01]]]], [[[[0.000000e+00, -5.625000e-01], [3.125000e-01, -2.500000e-01]], [[6.250000e-01, 6.250000e-02], [-5.000000e-01, 3.750000e-01]]], [[[-1.875000e-01, 6.875000e-01], [1.250000e-01, -4.375000e-01]], [[4.375000e-01, -1.250000e-01], [-6.875000e-01, 1.875000e-01]]]], [[[[-3.750000e-01, 5.000000e-01], [-6.250000e-02, -6.250000e-01]], [[2.500000e-01, -3.125000e-01], [5.625000e-01, 0.000000e+00]]], [[[-5.625000e-01, 3.125000e-01], [-2.500000e-01, 6.250000e-01]], [[6.250000e-02, -5.000000e-01], [3.750000e-01, -1.875000e-01]]]]]> : tensor<4x2x2x2x2xf32>}> : () -> tensor<4x2x2x2x2xf32>
    %94 = "tosa.conv3d"(%arg23, %93, %83) <{dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>}> : (tensor<1x4x4x4x2xf32>, tensor<4x2x2x2x2xf32>, tensor<4xf32>) -> tensor<1x3x3x3x4xf32>
    %95 = "tosa.matmul"(%arg24, %arg24) : (tensor<1x8x8xf32>, tensor<1x8x8xf32>) -> tensor<1x8x8xf32>
    %96:2 = "tosa.rfft2d"(%95) : (tensor<1x8x8xf32>) -> (tensor<1x8x5xf32>, tensor<1x8x5xf32>)
    %97:2 = "tosa.fft2d"(%95, %arg24) <{inverse = true}> : (tensor<1x8x8xf32>, tensor<1x8x8xf32>) -> (tensor<1x8x8xf32>, tensor<1x8x8xf32>)
    "func.return"(%92, %94, %96#0, %96#1, %97#0, %97#1) : (tensor<1x3x3xi32>, tensor<1x3x3x3x4xf32>, tensor<1x8x5xf32>, tensor<1x8x5xf32>, tensor<1x8x8xf32>, tensor<1x8x8xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x6xf32>, tensor<1x6xf32>) -> (tensor<1x6xi1>, tensor<1x6xi1>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x6xbf16>), sym_name = "float_ops"}> ({
  ^bb0(%arg20: tensor<2x6xf32>, %arg21: tensor<1x6xf32>):
    %47 = "tosa.clamp"(%arg20) <{max_fp = 0x7F800000 : f32, max_int = 2147483647 : i64, min_fp = -1.000000e+00 : f32, min_int = -1 : i64}> : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %48 = "tosa.erf"(%47) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %49 = "tosa.sigmoid"(%48) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %50 = "tosa.tanh"(%49) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %51 = "tosa.abs"(%50) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %52 = "tosa.ceil"(%51) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %53 = "tosa.identity"(%52) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %54 = "tosa.exp"(%53) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %55 = "tosa.floor"(%54) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %56 = "tosa.log"(%55) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %57 = "tosa.reciprocal"(%56) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %58 = "tosa.rsqrt"(%57) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %59 = "tosa.identity"(%58) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %60 = "tosa.identity"(%59) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %61 = "tosa.negate"(%60) : (tensor<2x6xf32>) -> tensor<2x6xf32>
    %62 = "tosa.add"(%61, %arg21) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %63 = "tosa.sub"(%62, %arg21) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %64 = "tosa.maximum"(%63, %arg21) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %65 = "tosa.minimum"(%64, %arg21) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %66 = "tosa.pow"(%65, %arg21) : (tensor<2x6xf32>, tensor<1x6xf32>) -> tensor<2x6xf32>
    %67 = "tosa.mul"(%66, %arg20) <{shift = 0 : i8}> : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xf32>
    %68 = "tosa.equal"(%67, %arg20) : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
    %69 = "tosa.greater"(%67, %arg20) : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
    %70 = "tosa.greater_equal"(%67, %arg20) : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
    %71 = "tosa.logical_and"(%68, %69) : (tensor<2x6xi1>, tensor<2x6xi1>) -> tensor<2x6xi1>
    %72 = "tosa.logical_or"(%71, %70) : (tensor<2x6xi1>, tensor<2x6xi1>) -> tensor<2x6xi1>
    %73 = "tosa.logical_xor"(%72, %68) : (tensor<2x6xi1>, tensor<2x6xi1>) -> tensor<2x6xi1>
    %74 = "tosa.logical_not"(%73) : (tensor<2x6xi1>) -> tensor<2x6xi1>
    %75 = "tosa.select"(%74, %arg20, %67) : (tensor<2x6xi1>, tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xf32>
    %76 = "tosa.reduce_all"(%74) <{axis = 0 : i32}> : (tensor<2x6xi1>) -> tensor<1x6xi1>
    %77 = "tosa.reduce_any"(%74) <{axis = 0 : i32}> : (tensor<2x6xi1>) -> tensor<1x6xi1>
    %78 = "tosa.reduce_max"(%75) <{axis = 1 : i32}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %79 = "tosa.reduce_min"(%75) <{axis = 1 : i32}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %80 = "tosa.reduce_sum"(%75) <{axis = 1 : i32}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %81 = "tosa.reduce_prod"(%75) <{axis = 1 : i32}> : (tensor<2x6xf32>) -> tensor<2x1xf32>
    %82 = "tosa.cast"(%75) : (tensor<2x6xf32>) -> tensor<2x6xbf16>
    "func.return"(%76, %77, %78, %79, %80, %81, %82) : (tensor<1x6xi1>, tensor<1x6xi1>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x6xbf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xf16>, sym_name = "integer_ops"}> ({
  ^bb0(%arg18: tensor<2x4xi32>, %arg19: tensor<2x4xi32>):
    %33 = "tosa.arithmetic_right_shift"(%arg18, %arg19) <{round = true}> : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %34 = "tosa.bitwise_and"(%33, %arg19) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %35 = "tosa.bitwise_or"(%34, %arg19) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %36 = "tosa.bitwise_xor"(%35, %arg19) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %37 = "tosa.int_div"(%36, %arg19) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %38 = "tosa.logical_left_shift"(%37, %arg19) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %39 = "tosa.logical_right_shift"(%38, %arg19) : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %40 = "tosa.bitwise_not"(%39) : (tensor<2x4xi32>) -> tensor<2x4xi32>
    %41 = "tosa.clz"(%40) : (tensor<2x4xi32>) -> tensor<2x4xi32>
    %42 = "tosa.mul"(%41, %arg19) <{shift = 3 : i8}> : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %43 = "tosa.rescale"(%42) <{double_round = true, input_zp = 0 : i32, multiplier = array<i32: 1073741824, 1374389535, 1546188227, 2061584302>, output_zp = -5 : i32, per_channel = true, scale32 = true, shift = array<i8: 38, 37, 37, 36>}> : (tensor<2x4xi32>) -> tensor<2x4xi8>
    %44 = "tosa.const"() <{value = dense<"0x073C71A6DB10457AAFE4194E83B8ED22578CC1F62B6095CAFF34699ED3083D72A7DC11467BB0E51A4F84B9EE23588DC2F72C6196CB00356A9FD4093E73A8DD12477CB1E61B5085BAEF24598EC3F82D6297CC01366BA0D50A3F74A9DE13487DB2E71C5186BBF0255A8FC4F92E6398CD02376CA1D60B4075AADF14497EB3E81D5287BCF1265B90C5FA2F6499CE03386DA2D70C4176ABE0154A7FB4E91E5388BDF2275C91C6FB30659ACF04396EA3D80D4277ACE1164B80B5EA1F5489BEF3285D92C7FC31669BD0053A6FA4D90E4378ADE2174C81B6EB20558ABFF4295E93C8FD32679CD1063B70A5DA0F4479AEE3184D82B7EC21568BC0F52A5F94C9FE33689DD2"> : tensor<256xi8>}> : () -> tensor<256xi8>
    %45 = "tosa.table"(%43, %44) : (tensor<2x4xi8>, tensor<256xi8>) -> tensor<2x4xi8>
    %46 = "tosa.cast"(%45) : (tensor<2x4xi8>) -> tensor<2x4xf16>
    "func.return"(%46) : (tensor<2x4xf16>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<1x4x3xf32>, tensor<1x2xi32>) -> (tensor<1x8x8x2xf32>, tensor<1x7x7x2xf32>), sym_name = "layout_ops"}> ({
  ^bb0(%arg16: tensor<1x4x3xf32>, %arg17: tensor<1x2xi32>):
    %18 = "tosa.reverse"(%arg16) <{axis = 1 : i32}> : (tensor<1x4x3xf32>) -> tensor<1x4x3xf32>
    %19 = "tosa.concat"(%arg16, %18) <{axis = 2 : i32}> : (tensor<1x4x3xf32>, tensor<1x4x3xf32>) -> tensor<1x4x6xf32>
    %20 = "tosa.const"() <{value = dense<[[0, 0], [1, 1], [0, 2]]> : tensor<3x2xi32>}> : () -> tensor<3x2xi32>
    %21 = "tosa.const"() <{value = dense<1.500000e+00> : tensor<f32>}> : () -> tensor<f32>
    %22 = "tosa.pad"(%19, %20, %21) : (tensor<1x4x6xf32>, tensor<3x2xi32>, tensor<f32>) -> tensor<1x6x8xf32>
    %23 = "tosa.slice"(%22) <{size = array<i64: 1, 4, 4>, start = array<i64: 0, 1, 3>}> : (tensor<1x6x8xf32>) -> tensor<1x4x4xf32>
    %24 = "tosa.tile"(%23) <{multiples = array<i64: 1, 2, 1>}> : (tensor<1x4x4xf32>) -> tensor<1x8x4xf32>
    %25 = "tosa.const"() <{value = dense<[0, 2, 1]> : tensor<3xi32>}> : () -> tensor<3xi32>
    %26 = "tosa.transpose"(%24, %25) : (tensor<1x8x4xf32>, tensor<3xi32>) -> tensor<1x4x8xf32>
    %27 = "tosa.gather"(%26, %arg17) : (tensor<1x4x8xf32>, tensor<1x2xi32>) -> tensor<1x2x8xf32>
    %28 = "tosa.mul"(%27, %27) <{shift = 0 : i8}> : (tensor<1x2x8xf32>, tensor<1x2x8xf32>) -> tensor<1x2x8xf32>
    %29 = "tosa.scatter"(%26, %arg17, %28) : (tensor<1x4x8xf32>, tensor<1x2xi32>, tensor<1x2x8xf32>) -> tensor<1x4x8xf32>
    %30 = "tosa.reshape"(%29) <{new_shape = array<i64: 1, 4, 4, 2>}> : (tensor<1x4x8xf32>) -> tensor<1x4x4x2xf32>
    %31 = "tosa.resize"(%30) <{border = array<i64: 1, 1>, mode = "BILINEAR", offset = array<i64: -1, -1>, scale = array<i64: 4, 2, 4, 2>}> : (tensor<1x4x4x2xf32>) -> tensor<1x8x8x2xf32>
    %32 = "tosa.resize"(%30) <{border = array<i64: 0, 0>, mode = "NEAREST_NEIGHBOR", offset = array<i64: 0, 0>, scale = array<i64: 2, 1, 2, 1>}> : (tensor<1x4x4x2xf32>) -> tensor<1x7x7x2xf32>
    "func.return"(%31, %32) : (tensor<1x8x8x2xf32>, tensor<1x7x7x2xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4xf32>, tensor<4xf32>, tensor<i1>, tensor<i32>) -> (tensor<i32>, tensor<i32>, tensor<4xf32>), sym_name = "control_ops"}> ({
  ^bb0(%arg6: tensor<4xf32>, %arg7: tensor<4xf32>, %arg8: tensor<i1>, %arg9: tensor<i32>):
    %9 = "tosa.cond_if"(%arg8) ({
      %17 = "tosa.add"(%arg6, %arg7) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      "tosa.yield"(%17) : (tensor<4xf32>) -> ()
    }, {
      %16 = "tosa.sub"(%arg6, %arg7) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
      "tosa.yield"(%16) : (tensor<4xf32>) -> ()
    }) : (tensor<i1>) -> tensor<4xf32>
    %10 = "tosa.const"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %11:3 = "tosa.while_loop"(%10, %arg9, %9) ({
    ^bb0(%arg13: tensor<i32>, %arg14: tensor<i32>, %arg15: tensor<4xf32>):
      %15 = "tosa.greater"(%arg14, %arg13) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tosa.yield"(%15) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg10: tensor<i32>, %arg11: tensor<i32>, %arg12: tensor<4xf32>):
      %12 = "tosa.const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %13 = "tosa.add"(%arg10, %12) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %14 = "tosa.tanh"(%arg12) : (tensor<4xf32>) -> tensor<4xf32>
      "tosa.yield"(%13, %arg11, %14) : (tensor<i32>, tensor<i32>, tensor<4xf32>) -> ()
    }) : (tensor<i32>, tensor<i32>, tensor<4xf32>) -> (tensor<i32>, tensor<i32>, tensor<4xf32>)
    "func.return"(%11#0, %11#1, %11#2) : (tensor<i32>, tensor<i32>, tensor<4xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x4xf32>) -> tensor<2x3xf32>, sym_name = "other_ops"}> ({
  ^bb0(%arg5: tensor<2x4xf32>):
    %5 = "tosa.custom"(%arg5) <{domain_name = "com.example", implementation_attrs = "{\22beta\22: 1.5}", operator_name = "Swish"}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %6 = "tosa.const"() <{value = dense<[[-6.875000e-01, 1.875000e-01, -3.750000e-01, 5.000000e-01], [-6.250000e-02, -6.250000e-01, 2.500000e-01, -3.125000e-01], [5.625000e-01, 0.000000e+00, -5.625000e-01, 3.125000e-01]]> : tensor<3x4xf32>}> : () -> tensor<3x4xf32>
    %7 = "tosa.const"() <{value = dense<5.000000e-01> : tensor<3xf32>}> : () -> tensor<3xf32>
    %8 = "tosa.fully_connected"(%5, %6, %7) : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    "func.return"(%8) : (tensor<2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1x2x2xi8>, tensor<2xui8>) -> tensor<2xbf16>, sym_name = "quantized"}> ({
  ^bb0(%arg0: tensor<1x4x4x2xi8>, %arg1: tensor<2x1x1x2xi8>, %arg2: tensor<2xi32>, %arg3: tensor<1x2x2xi8>, %arg4: tensor<2xui8>):
    %0 = "tosa.conv2d"(%arg0, %arg1, %arg2) <{dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 0, 0>, quantization_info = #tosa.conv_quant<input_zp = -3, weight_zp = 2>, stride = array<i64: 1, 1>}> : (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>) -> tensor<1x4x4x2xi32>
    %1 = "tosa.avg_pool2d"(%arg0) <{acc_type = i32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, quantization_info = #tosa.unary_quant<input_zp = 1, output_zp = 2>, stride = array<i64: 1, 1>}> : (tensor<1x4x4x2xi8>) -> tensor<1x3x3x2xi8>
    %2 = "tosa.matmul"(%arg3, %arg3) <{quantization_info = #tosa.matmul_quant<a_zp = 4, b_zp = 5>}> : (tensor<1x2x2xi8>, tensor<1x2x2xi8>) -> tensor<1x2x2xi32>
    %3 = "tosa.negate"(%arg3) <{quantization_info = #tosa.unary_quant<input_zp = 6, output_zp = 7>}> : (tensor<1x2x2xi8>) -> tensor<1x2x2xi8>
    %4 = "tosa.const"() <{value = dense<[1.500000e+00, -2.000000e+00]> : tensor<2xbf16>}> : () -> tensor<2xbf16>
    "func.return"(%4) : (tensor<2xbf16>) -> ()
  }) : () -> ()
}) : () -> ()

