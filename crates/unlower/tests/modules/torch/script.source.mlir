// The syntax that an exported program does not have: objects, control flow, casts, and every kind of tensor type.
module {
  module @objects {
    torch.class_type @Cell {
      torch.attr private "gain" : !torch.float
      torch.method "step", @step
    }
    %gain = torch.constant.float -0.5
    %cell = torch.nn_module {
      torch.slot "gain", %gain : !torch.float
    } : !torch.nn.Module<"Cell">
    func.func private @step(%self: !torch.nn.Module<"Cell">, %n: !torch.int, %go: !torch.bool) -> !torch.float {
      %start = torch.prim.GetAttr %self["gain"] : !torch.nn.Module<"Cell"> -> !torch.float
      %end = torch.prim.Loop %n, %go, init(%start) {
      ^body(%i: !torch.int, %sum: !torch.float):
        %next = torch.prim.If %go -> (!torch.float) {
          %inner = torch.prim.CallMethod %self["step"] (%i, %go) : !torch.nn.Module<"Cell">, (!torch.int, !torch.bool) -> !torch.float
          torch.prim.If.yield %inner : !torch.float
        } else {
          torch.prim.If.yield %sum : !torch.float
        }
        torch.prim.Loop.condition %go, iter(%next : !torch.float)
      } : (!torch.int, !torch.bool, !torch.float) -> !torch.float
      torch.prim.SetAttr %self["gain"] = %end : !torch.nn.Module<"Cell">, !torch.float
      torch.runtime.assert %go, "stopped"
      return %end : !torch.float
    }
    torch.global_slot "private" @count : !torch.int
    torch.global_slot.module_initializer {
      %zero = torch.constant.int 0
      torch.initialize.global_slots [ @count(%zero : !torch.int) ]
    }
    func.func @types(%any: !torch.vtensor, %unranked: !torch.tensor<*,f16>, %untyped: !torch.vtensor<[?,3],unk>,
                     %signed: !torch.vtensor<[2],!torch.qint8>, %unsigned: !torch.vtensor<[],!torch.quint8>) {
      %count = torch.global_slot.get @count : !torch.int
      %key = torch.constant.str "key"
      %none = torch.constant.none
      %table = torch.prim.DictConstruct keys(%key : !torch.str) values(%count : !torch.int) -> !torch.dict<str, int>
      %empty = torch.prim.ListConstruct : () -> !torch.list<int>
      %pair = torch.prim.TupleConstruct %count, %any : !torch.int, !torch.vtensor -> !torch.tuple<int, vtensor>
      %first, %second = torch.prim.TupleUnpack %pair : !torch.tuple<int, vtensor> -> !torch.int, !torch.vtensor
      %optional = torch.derefine %none : !torch.none to !torch.optional<int>
      %copy = torch.copy.to_vtensor %unranked : !torch.vtensor<*,f16>
      torch.overwrite.tensor.contents %copy overwrites %unranked : !torch.vtensor<*,f16>, !torch.tensor<*,f16>
      %negated = torch.operator "onnx.Neg"(%second) {torch.onnx.axis = 1 : si64} : (!torch.vtensor) -> !torch.vtensor
      torch.prim.Print(%key, %first) : !torch.str, !torch.int
      return
    }
  }
}
