#loc = loc(unknown)
module {
  func.func @main(%arg0: !torch.vtensor<[?,2,5],f32> loc(unknown)) -> !torch.vtensor<[?,12],f32> {
    %0 = torch.symbolic_int "s77" {min_val = 2, max_val = 64} : !torch.int loc(#loc)
    torch.bind_symbolic_shape %arg0, [%0], affine_map<()[s0] -> (s0, 2, 5)> : !torch.vtensor<[?,2,5],f32> loc(#loc)
    %int0 = torch.constant.int 0 loc(#loc1)
    %1 = torch.aten.size.int %arg0, %int0 : !torch.vtensor<[?,2,5],f32>, !torch.int -> !torch.int loc(#loc1)
    %2 = torch.vtensor.literal(dense_resource<torch_tensor_4_2_3_torch.float32> : tensor<4x2x3xf32>) : !torch.vtensor<[4,2,3],f32> loc(#loc4)
    %3 = torch.vtensor.literal(dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>) : !torch.vtensor<[4],f32> loc(#loc4)
    %int1 = torch.constant.int 1 loc(#loc4)
    %4 = torch.prim.ListConstruct %int1 : (!torch.int) -> !torch.list<int> loc(#loc4)
    %int0_0 = torch.constant.int 0 loc(#loc4)
    %5 = torch.prim.ListConstruct %int0_0 : (!torch.int) -> !torch.list<int> loc(#loc4)
    %int1_1 = torch.constant.int 1 loc(#loc4)
    %6 = torch.prim.ListConstruct %int1_1 : (!torch.int) -> !torch.list<int> loc(#loc4)
    %int1_2 = torch.constant.int 1 loc(#loc4)
    %7 = torch.aten.conv1d %arg0, %2, %3, %4, %5, %6, %int1_2 : !torch.vtensor<[?,2,5],f32>, !torch.vtensor<[4,2,3],f32>, !torch.vtensor<[4],f32>, !torch.list<int>, !torch.list<int>, !torch.list<int>, !torch.int -> !torch.vtensor<[?,4,3],f32> loc(#loc4)
    torch.bind_symbolic_shape %7, [%0], affine_map<()[s0] -> (s0, 4, 3)> : !torch.vtensor<[?,4,3],f32> loc(#loc4)
    %8 = torch.aten.relu %7 : !torch.vtensor<[?,4,3],f32> -> !torch.vtensor<[?,4,3],f32> loc(#loc3)
    torch.bind_symbolic_shape %8, [%0], affine_map<()[s0] -> (s0, 4, 3)> : !torch.vtensor<[?,4,3],f32> loc(#loc3)
    %int1_3 = torch.constant.int 1 loc(#loc3)
    %none = torch.constant.none loc(#loc3)
    %9 = torch.aten.softmax.int %8, %int1_3, %none : !torch.vtensor<[?,4,3],f32>, !torch.int, !torch.none -> !torch.vtensor<[?,4,3],f32> loc(#loc3)
    torch.bind_symbolic_shape %9, [%0], affine_map<()[s0] -> (s0, 4, 3)> : !torch.vtensor<[?,4,3],f32> loc(#loc3)
    %int12 = torch.constant.int 12 loc(#loc3)
    %10 = torch.prim.ListConstruct %1, %int12 : (!torch.int, !torch.int) -> !torch.list<int> loc(#loc3)
    %11 = torch.aten.view %9, %10 : !torch.vtensor<[?,4,3],f32>, !torch.list<int> -> !torch.vtensor<[?,12],f32> loc(#loc3)
    torch.bind_symbolic_shape %11, [%0], affine_map<()[s0] -> (s0, 12)> : !torch.vtensor<[?,12],f32> loc(#loc3)
    return %11 : !torch.vtensor<[?,12],f32> loc(#loc)
  } loc(#loc)
} loc(#loc)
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
