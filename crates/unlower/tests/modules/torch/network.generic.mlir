#loc = loc(unknown)
#map = affine_map<()[s0] -> (s0, 2, 5)>
#map1 = affine_map<()[s0] -> (s0, 4, 3)>
#map2 = affine_map<()[s0] -> (s0, 12)>
"builtin.module"() ({
  "func.func"() <{function_type = (!torch.vtensor<[?,2,5],f32>) -> !torch.vtensor<[?,12],f32>, sym_name = "main"}> ({
  ^bb0(%arg0: !torch.vtensor<[?,2,5],f32> loc(unknown)):
    %0 = "torch.symbolic_int"() <{max_val = 64 : i64, min_val = 2 : i64, symbol_name = "s77"}> : () -> !torch.int loc(#loc)
    "torch.bind_symbolic_shape"(%arg0, %0) <{shape_expressions = #map}> : (!torch.vtensor<[?,2,5],f32>, !torch.int) -> () loc(#loc)
    %1 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int loc(#loc1)
    %2 = "torch.aten.size.int"(%arg0, %1) : (!torch.vtensor<[?,2,5],f32>, !torch.int) -> !torch.int loc(#loc1)
    %3 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_4_2_3_torch.float32> : tensor<4x2x3xf32>}> : () -> !torch.vtensor<[4,2,3],f32> loc(#loc4)
    %4 = "torch.vtensor.literal"() <{value = dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>}> : () -> !torch.vtensor<[4],f32> loc(#loc4)
    %5 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int loc(#loc4)
    %6 = "torch.prim.ListConstruct"(%5) : (!torch.int) -> !torch.list<int> loc(#loc4)
    %7 = "torch.constant.int"() <{value = 0 : i64}> : () -> !torch.int loc(#loc4)
    %8 = "torch.prim.ListConstruct"(%7) : (!torch.int) -> !torch.list<int> loc(#loc4)
    %9 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int loc(#loc4)
    %10 = "torch.prim.ListConstruct"(%9) : (!torch.int) -> !torch.list<int> loc(#loc4)
    %11 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int loc(#loc4)
    %12 = "torch.aten.conv1d"(%arg0, %3, %4, %6, %8, %10, %11) : (!torch.vtensor<[?,2,5],f32>, !torch.vtensor<[4,2,3],f32>, !torch.vtensor<[4],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.int) -> !torch.vtensor<[?,4,3],f32> loc(#loc4)
    "torch.bind_symbolic_shape"(%12, %0) <{shape_expressions = #map1}> : (!torch.vtensor<[?,4,3],f32>, !torch.int) -> () loc(#loc4)
    %13 = "torch.aten.relu"(%12) : (!torch.vtensor<[?,4,3],f32>) -> !torch.vtensor<[?,4,3],f32> loc(#loc3)
    "torch.bind_symbolic_shape"(%13, %0) <{shape_expressions = #map1}> : (!torch.vtensor<[?,4,3],f32>, !torch.int) -> () loc(#loc3)
    %14 = "torch.constant.int"() <{value = 1 : i64}> : () -> !torch.int loc(#loc3)
    %15 = "torch.constant.none"() : () -> !torch.none loc(#loc3)
    %16 = "torch.aten.softmax.int"(%13, %14, %15) : (!torch.vtensor<[?,4,3],f32>, !torch.int, !torch.none) -> !torch.vtensor<[?,4,3],f32> loc(#loc3)
    "torch.bind_symbolic_shape"(%16, %0) <{shape_expressions = #map1}> : (!torch.vtensor<[?,4,3],f32>, !torch.int) -> () loc(#loc3)
    %17 = "torch.constant.int"() <{value = 12 : i64}> : () -> !torch.int loc(#loc3)
    %18 = "torch.prim.ListConstruct"(%2, %17) : (!torch.int, !torch.int) -> !torch.list<int> loc(#loc3)
    %19 = "torch.aten.view"(%16, %18) : (!torch.vtensor<[?,4,3],f32>, !torch.list<int>) -> !torch.vtensor<[?,12],f32> loc(#loc3)
    "torch.bind_symbolic_shape"(%19, %0) <{shape_expressions = #map2}> : (!torch.vtensor<[?,12],f32>, !torch.int) -> () loc(#loc3)
    "func.return"(%19) : (!torch.vtensor<[?,12],f32>) -> () loc(#loc)
  }) : () -> () loc(#loc)
}) : () -> () loc(#loc)
#loc1 = loc("runtime_assert.py":24:0)
#loc2 = loc("conv.py":385:0)
#loc3 = loc("write.py":20:0)
#loc4 = loc(callsite(#loc2 at #loc3))

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_4_2_3_torch.float32: "0x04000000414F48BB1C42603E1509ACBE0AD499BE290321BE5134E03D748604BC74BBA53E7F6514BD973DDD3D97ADFCBDCB58A4BDA0B0C7BEAA6E8ABE0D542CBE5BC6773CB644253E58D67A3E93B48DBE2A0B36BE70D7173EFF91AD3E6811ACBD1B6A9C3E",
      torch_tensor_4_torch.float32: "0x04000000A3C386BDD5F0303DF643BD3E92E7C1BE"
    }
  }
#-}
