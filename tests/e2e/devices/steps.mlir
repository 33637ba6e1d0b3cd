module attributes {gpu.container_module} {
  gpu.module @kernels {
    // Swaps neighbours, through local memory.
    gpu.func @swap(%from: memref<0xi32>, %to: memref<0xi32>)
        workgroup(%pair: memref<2xi32, #gpu.address_space<workgroup>>) kernel {
      %one = arith.constant 1 : index
      %workgroup = gpu.block_id y
      %thread = gpu.thread_id x
      %first = arith.addi %workgroup, %workgroup : index
      %place = arith.addi %first, %thread : index
      %own = memref.load %from[%place] : memref<0xi32>
      memref.store %own, %pair[%thread] : memref<2xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %neighbour = arith.subi %one, %thread : index
      %other = memref.load %pair[%neighbour] : memref<2xi32, #gpu.address_space<workgroup>>
      memref.store %other, %to[%place] : memref<0xi32>
      gpu.return
    }
    // values[place] += table[entry], counting up in ones.
    gpu.func @add(%values: memref<0xi32>, %place: i64, %table: memref<2xi32>, %entry: i64) kernel {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %at = arith.index_cast %place : i64 to index
      %which = arith.index_cast %entry : i64 to index
      %amount = memref.load %table[%which] : memref<2xi32>
      scf.for %step = %zero to %amount step %one : i32 {
        %old = memref.load %values[%at] : memref<0xi32>
        %new = arith.addi %old, %one : i32
        memref.store %new, %values[%at] : memref<0xi32>
      }
      gpu.return
    }
    // gap[0] = limit - values[1]
    gpu.func @measure(%limit: i64, %values: memref<0xi32>, %gap: memref<1xi8>) kernel {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %value = memref.load %values[%one] : memref<0xi32>
      %x = arith.trunci %limit : i64 to i8
      %y = arith.trunci %value : i32 to i8
      %difference = arith.subi %x, %y : i8
      memref.store %difference, %gap[%zero] : memref<1xi8>
      gpu.return
    }
  }
}
